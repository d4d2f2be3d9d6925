"""Following Realms: what is verified, and what is kept."""
