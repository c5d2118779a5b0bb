"""Rows under column names: CSV, workbooks, flat JSON and database queries."""
