"""Why episodes end, and which stored rows cannot be true."""
