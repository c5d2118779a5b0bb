"""Reading whole tables for export, in short queries that hold up no writer."""
