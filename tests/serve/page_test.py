"""The server's page, in Firefox."""

import os
import sys
import tempfile
from pathlib import Path

from program import main
from selenium import webdriver
from selenium.webdriver.common.by import By
from served import ALARM, MARKUP, NONSENSE, PAIRS, ServerTest

from server import wait_until

PROGRAMS = Path(sys.executable).parent


class Page(ServerTest):
    @classmethod
    def setUpClass(cls):
        options = webdriver.FirefoxOptions()
        options.binary_location = str(PROGRAMS / "FirefoxApp/firefox")
        options.add_argument("-headless")
        # With no names and no proxy, the browser reaches only the addresses that it is given.
        options.set_preference("network.dns.disabled", True)
        options.set_preference("network.proxy.type", 0)
        home = cls.enterClassContext(tempfile.TemporaryDirectory())
        variables = {"HOME": home, "TMPDIR": home, "LD_LIBRARY_PATH": str(PROGRAMS.parent / "lib")}
        service = webdriver.FirefoxService(
            str(PROGRAMS / "geckodriver"), env=os.environ | variables
        )
        cls.browser = cls.enterClassContext(webdriver.Firefox(options, service))

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.browser.execute_script(script, selector)

    def ask(self, **fields):
        before = self.texts("#answer, #error")
        for name, text in fields.items():
            field = self.browser.find_element(By.ID, name)
            wait_until(field.is_displayed, name)
            field.clear()
            field.send_keys(text)
        self.browser.find_element(By.TAG_NAME, "button").click()
        wait_until(lambda: self.texts("#answer, #error") != before, "the answer")

    def test_shows_the_domain_the_intent_and_the_entities(self):
        self.browser.get(self.serve().url)
        self.ask(text="🙂 " + ALARM)
        self.assertEqual(self.texts("#labels td:nth-child(2)")[:2], ["alarm", "alarm_set"])
        self.assertEqual(self.texts("#entities td:first-child")[-2:], ["time", "date"])
        self.assertEqual(self.texts("mark")[-2:], ["nine", "friday"])
        self.ask(text=NONSENSE)
        self.assertEqual(self.texts("#labels caption"), ["Rejected"])

    def test_texts_and_labels_stay_text(self):
        self.browser.get(self.serve().url)
        self.ask(text="show the markup page 3")
        self.assertEqual(self.texts("#labels td:nth-child(2)")[1], MARKUP)
        self.assertEqual(self.texts("#entities td:first-child"), ["<b>tag"])
        self.assertEqual(self.texts("#answer img, #answer b"), [])
        typed = f"</p>{MARKUP}<script>document.title='broken'</script> &amp;"
        self.ask(text=typed)
        self.assertEqual(self.texts("#echo"), [typed])
        self.assertEqual(self.texts("#answer img, #answer script"), [])
        self.assertEqual(self.browser.title, "modex")

    def test_asks_for_the_token_and_then_takes_pairs(self):
        self.browser.get(self.serve(PAIRS, MODEX_TOKEN="a&b").url)
        wait_until(lambda: self.texts("#error") == ["Enter the server's token."], "the question")
        self.ask(token="a&b")
        self.ask(premise="Kim managed to leave", hypothesis="Kim left")
        premise, _, label, _ = self.texts("#labels td")
        self.assertEqual(premise, "Kim managed to leave")
        self.assertIn(label, ("entailment", "neutral", "contradiction"))


if __name__ == "__main__":
    main()
