project:
  render: [report-en.qmd]
