"""One module for each report format, with `render(report: Report, out: TextIO) -> None`."""
