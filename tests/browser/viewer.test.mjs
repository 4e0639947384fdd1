import { test } from "node:test";
import { launch } from "./browser.mjs";
import { testAccess } from "./viewer/access.mjs";
import { testCollision } from "./viewer/collision.mjs";
import { testPlay } from "./viewer/play.mjs";
import { testStart } from "./viewer/start.mjs";

test("the viewer", async (suite) => {
    const browser = await launch();
    suite.after(() => browser.close());
    for (const part of [testStart, testCollision, testPlay, testAccess]) {
        await suite.test(part.name, (t) => part(t, browser));
    }
});
