"""zasql over HTTP: who may call, the API and the page."""
