"""What the apps' views, forms and API endpoints share."""
