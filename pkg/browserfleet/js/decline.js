// Runs autoconsent, in the page's own world, since many of its rules call the vendor's script.

/**
 * @typedef {{ type: string, state?: { lifecycle: string } }} ConsentMessage
 * @typedef {{ autoconsentSendMessage?: (message: ConsentMessage) => void, autoconsentReceiveMessage?: (message: object) => void }} Host
 */

/**
 * Resolves once autoconsent has declined the dialog, or has given up.
 * @param {() => void} load runs autoconsent's script
 * @param {object} rules
 * @param {number} limit in milliseconds
 */
function decline(load, rules, limit) {
  const host = /** @type {Host} */ (/** @type {unknown} */ (window));
  // Its heuristic, which would choose a button by its words, is off unless asked for.
  const config = { autoAction: "optOut", isMainWorld: true, enablePrehide: false, detectRetries: 1, logs: { errors: false } };
  return new Promise((resolve) => {
    setTimeout(resolve, limit);
    host.autoconsentSendMessage = (message) => {
      if (message.type === "optOutResult" || message.state?.lifecycle === "nothingDetected") resolve(undefined);
    };
    load();
    host.autoconsentReceiveMessage?.({ type: "initResp", config, rules: { autoconsent: [], compact: rules } });
  });
}
