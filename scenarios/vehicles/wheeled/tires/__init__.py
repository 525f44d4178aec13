"""A tire on rigid ground: its contact, its tread, and the law of its grip."""
