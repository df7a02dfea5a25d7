project:
  render: [report.qmd]
