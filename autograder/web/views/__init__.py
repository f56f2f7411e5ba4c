"""The screens of the app, and the forms that they send."""
