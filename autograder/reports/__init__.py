"""Shows grades as web pages, as spreadsheets and in the terminal."""
