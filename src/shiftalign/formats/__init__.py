"""Files in and out. Other tools' conventions end here."""
