"""`python -m tests.web.screenshot` retakes docs/page.png. The model's replies are scripted."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.pets import writer
from tests.web.browser import launch_chromium
from tests.web.conftest import TOKENS, Service

QUESTION = "Which categories brought in the most from customers in germany?"
QUERY = """\
SELECT k.name AS category, sum(i.quantity * i.unit_price) AS revenue
FROM order_items i JOIN orders o ON o.id = i.order_id JOIN customers c ON c.id = o.customer_id
  JOIN products p ON p.id = i.product_id JOIN categories k ON k.id = p.category_id
WHERE c.country = 'germany'{more}
GROUP BY k.name ORDER BY revenue DESC LIMIT 5"""


def main():
    agreed, rival = (QUERY.format(more=it) for it in (" AND o.status <> 'CANC'", ""))
    with ExitStack() as stack:
        settings = {"home": stack.enter_context(tempfile.TemporaryDirectory()), "embedder": "none"}
        service = Service(stack, "demo", writer(agreed, rival, agreed), settings)
        browser = stack.enter_context(launch_chromium())
        page = browser.new_page(viewport={"width": 1000, "height": 780}, device_scale_factor=1.5)
        page.goto(f"{service.url}/#token={TOKENS['ana']}")
        page.get_by_label("Your question").fill(QUESTION)
        page.keyboard.press("Enter")
        page.get_by_role("table").first.wait_for()
        page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=Path(__file__).parents[2] / "docs" / "page.png")


if __name__ == "__main__":
    main()
