// For entry points that are ES modules and are loaded for their effect.
export {};
