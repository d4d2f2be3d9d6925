"""Child processes: started servers and drivers."""
