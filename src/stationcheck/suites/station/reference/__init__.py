"""The reference Station: a real server made of small replaceable parts."""
