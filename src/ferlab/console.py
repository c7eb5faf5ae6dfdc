"""What the terminal shows."""

from rich.console import Console

# Paths and class names are the user's text, so brackets and colons in them are never read as markup.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)
