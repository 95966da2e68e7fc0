"""Real pages in real browsers. Being a package lets these tests share one browser."""
