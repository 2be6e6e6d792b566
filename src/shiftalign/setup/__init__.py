"""From a user's models and settings to a method and a decoder."""
