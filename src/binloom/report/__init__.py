"""Reports for people: HTML pages and the workbook."""
