"""Commands that `scrapy` finds through scrapy.cfg."""
