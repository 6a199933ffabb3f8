package tidings.spring;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportSelector;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.web.servlet.HttpServletBean;

/** Sets the starter up. A missing secret, or a missing {@link TidingsForum} bean, stops the forum's start. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(TidingsProperties.class)
public class TidingsAutoConfiguration {
    /** Lazy, because a forum that never calls the API needs no service key. */
    @Bean
    @Lazy
    TidingsClient tidingsClient(TidingsProperties properties) {
        return new TidingsClient(properties);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @Import(ServletApiSelector.class)
    static class Web {
        @Bean
        TidingsTokens tidingsTokens(TidingsProperties properties) {
            return new TidingsTokens(properties);
        }

        @Bean
        TidingsSignatures tidingsSignatures(TidingsProperties properties) {
            return new TidingsSignatures(properties.getWebhookSecret());
        }

        @Bean
        Endpoints tidingsEndpoints(
                TidingsForum forum, TidingsTokens tokens, TidingsSignatures signatures, ObjectProvider<TidingsWebhookListener> listener) {
            return new Endpoints(forum, tokens, signatures, listener.getIfAvailable());
        }
    }

    /** Asks which servlet API Spring itself uses, since a forum's class path often holds both. */
    static class ServletApiSelector implements ImportSelector {
        @Override
        public String[] selectImports(AnnotationMetadata metadata) {
            boolean jakarta = HttpServletBean.class.getSuperclass().getName().startsWith("jakarta.");
            return new String[] {jakarta ? "tidings.spring.JakartaEndpoints" : "tidings.spring.JavaxEndpoints"};
        }
    }
}
