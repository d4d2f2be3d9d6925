format: 1
reasons: []
