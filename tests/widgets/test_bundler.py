import pytest
from playwright.sync_api import expect

from kmeans_lab.widgets import bundle_modules
from tests.jupyterlab_driver import open_offline_page


@pytest.mark.slow
def test_bundle_evaluates_shared_modules_once_inside_a_script_element(browser, tmp_path):
    (tmp_path / "lib").mkdir()
    sources = {
        "lib/shared.js": 'export const items = ["</script><!--"];',
        "lib/writer.js": 'import {\n  items,\n} from "./shared.js";\nitems.push("b");',
        "entry.js": 'import "./lib/writer.js";\nimport { items } from "./lib/shared.js";\n'
        'import { last } from "./generated.js";\n'
        "document.body.textContent = [...items, last].join();",
    }
    for name, source in sources.items():
        (tmp_path / name).write_text(source)
    generated = {tmp_path.resolve() / "generated.js": 'export const last = "c";'}
    bundle = bundle_modules(tmp_path / "entry.js", generated)
    (tmp_path / "page.html").write_text(f'<body><script type="module">{bundle}</script>')
    with open_offline_page(browser) as page:
        page.goto((tmp_path / "page.html").as_uri())
        expect(page.locator("body")).to_have_text("</script><!--,b,c")
