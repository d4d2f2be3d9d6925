"""What the tests share: the harness, servers, proxies and test data."""
