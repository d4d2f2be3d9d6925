"""What the commands do: plan, reach the target, play and conclude."""
