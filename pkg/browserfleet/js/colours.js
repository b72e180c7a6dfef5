// Finding text that has the colour of its background.

/** The most by which a channel, of 255, may differ between two colours that look the same. */
const SAME_COLOUR = 8;

const WHITE = [255, 255, 255, 255];

const PICTURES = "img, picture, video, canvas, svg, iframe, object, embed";

/**
 * Returns the channels of a computed colour that is opaque and in sRGB, or is none at all. Most pages have no other, and need no canvas.
 * @param {string} colour
 */
function plainChannels(colour) {
  if (colour === "rgba(0, 0, 0, 0)") return [0, 0, 0, 0];
  const match = /^rgb\((\d+), (\d+), (\d+)\)$/.exec(colour);
  return match && [...match.slice(1).map(Number), 255];
}

/** Judges the text of one state of the page, and keeps what it works out on the way. */
class Camouflage {
  /** @type {Map<string, number[]>} */
  channels = new Map();
  /** @type {Map<Element, number[]>} */
  coloursBehind = new Map();
  /** @type {Map<Element, number[] | null>} */
  backgrounds = new Map();
  /** @type {{ el: Element, box: DOMRect }[] | null} */
  painted = null;
  /** @type {OffscreenCanvasRenderingContext2D | null} */
  pixel = null;

  /**
   * Reports whether el's own text cannot be told from what is behind it. In doubt, it can.
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   */
  hides(el, style) {
    // Nearly all text is cleared by its two colours alone, which are the cheapest to read.
    const ink = this.channelsOf(style.webkitTextFillColor);
    const behind = this.colourBehind(el, style);
    const opacity = ink[3] / 255;
    const blends = [0, 1, 2].every((i) => Math.abs(ink[i] - behind[i]) * opacity <= SAME_COLOUR);
    if (!blends || !hasOwnText(el) || !this.backgroundOf(el)) return false;
    const isOutlined = style.textShadow !== "none" || Number.parseFloat(style.webkitTextStrokeWidth) > 0;
    return !isOutlined && el.getAnimations().length === 0 && !this.overlapsPaint(el);
  }

  /**
   * Returns the nearest background colour of el and its ancestors, whatever pictures or effects go with it.
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @returns {number[]}
   */
  colourBehind(el, style) {
    let colour = this.channelsOf(style.backgroundColor);
    if (colour[3] === 0) {
      const parent = parentOf(el);
      colour = parent ? (this.coloursBehind.get(parent) ?? this.colourBehind(parent, getComputedStyle(parent))) : WHITE;
    }
    this.coloursBehind.set(el, colour);
    return colour;
  }

  /**
   * Returns the red, green, blue and alpha of a colour in any notation.
   * @param {string} colour
   */
  channelsOf(colour) {
    let channels = this.channels.get(colour);
    if (channels) return channels;
    channels = plainChannels(colour) ?? this.paintedChannels(colour);
    this.channels.set(colour, channels);
    return channels;
  }

  /** @param {string} colour */
  paintedChannels(colour) {
    this.pixel ??= /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true })
    );
    this.pixel.clearRect(0, 0, 1, 1);
    this.pixel.fillStyle = colour;
    this.pixel.fillRect(0, 0, 1, 1);
    return Array.from(this.pixel.getImageData(0, 0, 1, 1).data);
  }

  /**
   * Returns the one plain colour that el and its ancestors put behind its text, or null.
   * @param {Element} el
   * @returns {number[] | null}
   */
  backgroundOf(el) {
    let background = this.backgrounds.get(el);
    if (background === undefined) {
      background = this.findBackground(el);
      this.backgrounds.set(el, background);
    }
    return background;
  }

  /** @param {Element} el */
  findBackground(el) {
    const style = getComputedStyle(el);
    const hasEffect = style.mixBlendMode !== "normal" || style.filter !== "none" || style.boxShadow.includes("inset");
    if (hasEffect || style.backgroundImage !== "none" || style.backgroundClip === "text" || el.matches("svg")) return null;
    const own = this.channelsOf(style.backgroundColor);
    if (own[3] > 0) return own[3] === 255 ? own : null;
    const parent = parentOf(el);
    if (parent) return this.backgroundOf(parent);
    const isWhite = window === window.top && !style.colorScheme.includes("dark");
    return isWhite ? WHITE : null;
  }

  /**
   * Reports whether a picture or a coloured box, other than an ancestor's background, may be behind el.
   * @param {Element} el
   */
  overlapsPaint(el) {
    this.painted ??= this.findPaint();
    const box = el.getBoundingClientRect();
    return this.painted.some((paint) => overlap(box, paint.box) && (!paint.el.contains(el) || this.hasPaintedPart(paint.el)));
  }

  findPaint() {
    /** @type {Element[]} */
    const all = Array.from(document.querySelectorAll("*"));
    for (const el of all) all.push(...(shadowOf(el)?.querySelectorAll("*") ?? []));
    return all
      .filter((el) => el.matches(PICTURES) || this.hasPaint(getComputedStyle(el)) || this.hasPaintedPart(el))
      .map((el) => ({ el, box: el.getBoundingClientRect() }));
  }

  /** @param {Element} el */
  hasPaintedPart(el) {
    const parts = ["::before", "::after"].map((part) => getComputedStyle(el, part));
    return parts.some((style) => style.content !== "none" && this.hasPaint(style));
  }

  /** @param {CSSStyleDeclaration} style */
  hasPaint(style) {
    return style.backgroundImage !== "none" || this.channelsOf(style.backgroundColor)[3] > 0;
  }
}
