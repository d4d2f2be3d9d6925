"""Account data: registers, their values, and who may reach them."""
