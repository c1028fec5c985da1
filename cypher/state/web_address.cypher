// Whether and where the server offers HTTP and HTTPS, and so Browser.
SHOW SETTINGS YIELD name, value
WHERE name =~ 'server[.]https?[.](enabled|advertised_address)'
RETURN name, value
