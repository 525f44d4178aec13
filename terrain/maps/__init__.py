"""Map files: reading them, placing them, and what their owner should know of them."""
