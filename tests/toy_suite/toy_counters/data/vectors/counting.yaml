format: 1
id: org.example.vector.counting.v1
name: counting
suite: toy
description: A counter counts its POST requests.
with_scenarios: true
