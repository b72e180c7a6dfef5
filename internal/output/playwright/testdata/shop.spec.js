test("Sign in with {{hidden 1}}, and order {{item}} */ `${process.exit(1)}` (caaeb34cb08c)", async ({ page }) => {
  test.setTimeout(510000);
  const env = environment(["HIDDEN_1","INPUT_FILE_/etc/passwd","SECRET_PASSWORD","VAR_item"]);
  const base = new URL(process.env.BASE_URL ?? "https://shop.example").origin;
  const site = new Site(page);
  await page.goto(base + "/find?q=" + encodeURIComponent(env["VAR_item"]));
  await site.settle();

  await test.step("1. type textbox \"Password\" with \"{{secret:PASSWORD}}\"", async () => {
    await site.type({ role: "textbox", name: "Password", key: "id=password" }, env["SECRET_PASSWORD"], { submit: true });
    await site.settle();
    await expect(site.page).toHaveURL(atPath("/shop/#"));
  });

  await test.step("2. hover link \"\\\"); process.exit(1); //\\u2028\\n`${1}` {{unknown}}\"", async () => {
    await (await site.find({ role: "link", name: "\"); process.exit(1); //\u2028\n`${1}` {{unknown}}", href: "/menu" })).hover();
    await site.settle();
  });

  await test.step("3. click button \"Order\"", async () => {
    await (await site.find({ role: "button", name: "Order", row: [env["VAR_item"]] })).click({ clickCount: 2, button: "right" });
    await site.settle();
  });

  await test.step("4. click", async () => {
    await site.clickOutside(10, 20);
    await site.settle();
  });

  await test.step("5. select combobox \"Month\" with \"March {{this year}}\"", async () => {
    await site.select({ role: "combobox", name: "Month" }, "March " + String(new Date().getFullYear()));
    await site.settle();
  });

  await test.step("6. select combobox \"Tags\" with \"Red, {{item}}\"", async () => {
    await site.select({ role: "combobox", name: "Tags" }, ["Red", env["VAR_item"]]);
    await site.settle();
  });

  await test.step("7. type textbox \"Note\" with \"{{hidden 1}}\"", async () => {
    await site.type({ role: "textbox", name: "Note" }, env["HIDDEN_1"], { replace: "old" });
    await site.settle();
  });

  await test.step("8. upload file \"Receipt\" with \"/etc/passwd\"", async () => {
    await site.upload({ role: "file", name: "Receipt" }, env["INPUT_FILE_/etc/passwd"]);
    await site.settle();
  });

  await test.step("9. drag draggable \"A\" and droptarget \"B\"", async () => {
    await (await site.find({ role: "draggable", name: "A" })).dragTo(await site.find({ role: "droptarget", name: "B" }));
    await site.settle();
  });

  await test.step("10. press", async () => {
    await site.page.keyboard.press("Control+ArrowDown");
    await site.settle();
  });

  await test.step("11. scroll", async () => {
    await site.scroll(0, -300, undefined);
    await site.settle();
  });

  await test.step("12. goto with \"/orders/{{item}}\"", async () => {
    await site.page.goto(new URL("/orders/" + encodeURIComponent(env["VAR_item"]), base).href);
    await site.settle();
    await expect.poll(() => site.downloads.length).toBeGreaterThanOrEqual(1);
    expect(site.downloads.at(-1)).toMatch(wording(env["VAR_item"]));
  });

  await test.step("13. wait with \"Ready\"", async () => {
    await site.page.getByText("Ready").first().waitFor();
    await site.settle();
  });

  await test.step("14. tab", async () => {
    await site.turnToTab(1);
    await site.settle();
  });

  await test.step("15. back", async () => {
    await site.back();
    await site.settle();
  });

  await test.step("16. reload", async () => {
    await site.page.reload();
    await site.settle();
  });

  await test.step("The outcome", async () => {
    await expect(site.page.locator("body")).toContainText(wording("Order # of " + env["VAR_item"] + " is placed"), { useInnerText: true });
  });
});
