"""Store mail, parse it, index it and search it. The sub-packages follow that flow."""
