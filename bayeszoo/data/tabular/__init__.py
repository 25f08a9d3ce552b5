"""Parsing of delimited text files and Excel workbooks into DataFrames."""
