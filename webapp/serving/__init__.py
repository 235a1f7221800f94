"""What stands between the network and Flask: the server, host checks, headers and queues."""
