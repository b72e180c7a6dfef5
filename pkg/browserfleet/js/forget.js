// What a tab keeps from one page to the next, which DevTools cannot clear.

function forgetTab() {
  sessionStorage.clear();
  window.name = "";
}
