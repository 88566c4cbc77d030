package org.pytorch.executorch.annotations;

/** Has no effect. It is here for apps that put it on their own classes. */
public @interface Experimental {}
