const response = await fetch(`/content${location.pathname}`);
/** @type {{ title: string, html: string }} */
const page = await response.json();
const main = document.createElement("main");
main.innerHTML = page.html;
document.title = page.title;
document.getElementById("root")?.append(main);

export {};
