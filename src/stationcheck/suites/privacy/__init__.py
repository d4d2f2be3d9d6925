"""The privacy suite: an API for ACCESS and DELETE requests, and a search for what is left."""
