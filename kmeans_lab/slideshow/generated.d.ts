/** The module that `Slideshow` in __init__.py generates. */

export const STYLE: string;
