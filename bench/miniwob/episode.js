// Runs one episode of a MiniWoB page: starts it from a seed, lifts its time limit,
// and puts its raw reward into the title once it is over.

/**
 * @typedef {object} TaskPage the globals of a MiniWoB page
 * @property {Core} core
 * @property {{ seedrandom: (seed: number) => void }} Math
 * @property {boolean} WOB_DONE_GLOBAL
 * @property {number} WOB_RAW_REWARD_GLOBAL
 *
 * @typedef {object} Core
 * @property {number} EPISODE_MAX_TIME
 * @property {() => void} startEpisodeReal
 * @property {() => void} clearTimer
 * @property {(...args: unknown[]) => void} endEpisode
 */

{
  const DAY_MS = 86_400_000;
  const page = /** @type {TaskPage} */ (/** @type {unknown} */ (window));
  const { seed, over } = /** @type {HTMLScriptElement} */ (document.currentScript).dataset;

  /** Leaves nothing to act on, so that no second episode can begin. */
  const showVerdict = () => {
    document.title = `Reward ${page.WOB_RAW_REWARD_GLOBAL}`;
    for (const part of document.body.children) part.setAttribute("style", "display: none");
    document.body.append(over ?? "");
  };

  // The page's own listener, which prepares its widgets, was added first.
  addEventListener("load", () => {
    const { core } = page;
    const endEpisode = core.endEpisode;
    core.endEpisode = (...args) => {
      if (page.WOB_DONE_GLOBAL) return;
      endEpisode(...args);
      showVerdict();
    };

    core.EPISODE_MAX_TIME = DAY_MS;
    page.Math.seedrandom(Number(seed));
    core.startEpisodeReal();
    core.clearTimer();

    // The scoreboard and the map of clicks are no part of the task.
    for (const part of document.querySelectorAll("#reward-display, #click-canvas")) part.setAttribute("style", "display: none");
  });
}
