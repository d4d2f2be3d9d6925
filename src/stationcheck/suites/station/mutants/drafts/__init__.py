"""Agent drafts and their pending intents."""
