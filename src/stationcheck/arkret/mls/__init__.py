"""Real RFC 9420 groups, by the library ts-mls. It is an optional extra, and runs in Node.js."""
