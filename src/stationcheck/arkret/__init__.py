"""The Arkret suite: Account Data and Client Sync, judged at a Station."""
