"""The reference Station: a real server for Account Data, made of small replaceable parts."""
