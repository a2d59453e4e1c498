"""The console's pages for collections."""
