"""Read Word documents as blocks, and write them back. `document` has the entry point."""
