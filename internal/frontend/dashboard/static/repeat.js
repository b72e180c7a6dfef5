// When a job is repeated, as a person chooses it and as cron writes it.

import { h } from "./dom.js";
import { field, select } from "./parts.js";

const days = { "*": "day", "MON-FRI": "weekday", MON: "Monday" };

/** @param {string} schedule */
export function describeTimes(schedule) {
  const [, zone = "UTC", minute = "", hour = "", day = ""] = /^(?:CRON_TZ=(\S+) )?(\d+) (\d+) \* \* (\S+)$/.exec(schedule) ?? [];
  const name = new Map(Object.entries(days)).get(day);
  if (name) return `Every ${name} at ${hour.padStart(2, "0")}:${minute.padStart(2, "0")} (${zone})`;
  return schedule === "@hourly" ? "Every hour" : schedule;
}

/** @param {() => void} onChange */
export function repeatChooser(onChange) {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const choices = Object.fromEntries(Object.entries(days).map(([value, name]) => [value, `Every ${name}`]));
  const often = select("often", { "": "No, run it once", "@hourly": "Every hour", ...choices, other: "At other times" });
  const time = h("input", { type: "time", name: "time", value: "06:00", required: true });
  const cron = h("input", {
    name: "schedule",
    class: "mono",
    placeholder: "*/30 8-18 * * *",
    required: true,
    spellcheck: "false",
  });
  const startsNow = h("input", { type: "checkbox", checked: true });
  const timeField = field("At", time, `The time in ${zone}.`);
  const cronField = field("Times", cron, "Cron, in UTC unless it starts with CRON_TZ=; or like @every 90m.");
  const nowField = h("label", {}, startsNow, "Also run it now");
  const fit = () => {
    timeField.hidden = time.disabled = !(often.value in days);
    cronField.hidden = cron.disabled = often.value !== "other";
    nowField.hidden = often.value === "";
  };
  often.addEventListener("change", () => {
    fit();
    onChange();
  });
  fit();
  return {
    element: h(
      "div",
      { class: "stack" },
      field("Repeat", often, "Each run is compared with the one before."),
      timeField,
      cronField,
      nowField,
    ),
    startsNow: () => startsNow.checked,
    /** Returns the job's schedule, or "". */
    value() {
      const [hour, minute] = time.value.split(":").map(Number);
      if (often.value in days) return `CRON_TZ=${zone} ${minute} ${hour} * * ${often.value}`;
      return often.value === "other" ? cron.value.trim() : often.value;
    },
  };
}
