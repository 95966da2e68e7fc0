// The constants that Python also uses. They are defined in page/constants.py, and a page fills them in.

export const SHARED = {}
