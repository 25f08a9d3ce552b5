"""The HTML report, tables, the plot style and plots of draws."""
