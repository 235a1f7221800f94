"""Read a page as a test wants it."""

from urllib.parse import urldefrag

from parsel import Selector


def read(client, url, status=200, **arguments):
    response = client.get(urldefrag(url).url, query_string=arguments or None)
    assert response.status_code == status, url
    return Selector(response.text)


def texts(page, selector):
    return [" ".join(each.xpath("string()").get().split()) for each in page.css(selector)]


def link(page, text):
    return page.xpath("//a[contains(., $text)]/@href", text=text).get()
